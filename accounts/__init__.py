"""Users, sign-in, the keys and the audit trail."""
