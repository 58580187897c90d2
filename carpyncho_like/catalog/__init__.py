"""Tables, views and connections: the only place that knows SQL dialects."""
