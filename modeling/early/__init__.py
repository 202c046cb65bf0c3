"""Early detection: replay timelines and decide when to alert. Free of Django."""
