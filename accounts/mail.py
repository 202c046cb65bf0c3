import logging

from django.conf import settings
from django.core.mail import EmailMessage

logger = logging.getLogger(__name__)


def send(message: EmailMessage) -> bool:
    """False if there is no mail server, or it did not take the message."""
    if not settings.SENDS_MAIL:
        return False
    try:
        message.send()
    except OSError:  # smtplib's errors too
        logger.exception("The mail server did not take a message")
        return False
    return True
