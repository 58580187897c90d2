"""Arrays in, arrays out. Nothing here touches a file, a database or a setting."""
