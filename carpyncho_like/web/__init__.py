"""Pages: the evaluation report, the vetting page and the site of a release."""
