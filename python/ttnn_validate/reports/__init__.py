"""Reports for people and for other tools, and standalone scripts."""
