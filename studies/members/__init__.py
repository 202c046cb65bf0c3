"""Who holds which roles in a study, and invitations to it."""
