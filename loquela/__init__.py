"""The site: settings, URLs, the Celery app, static files and the example study."""
