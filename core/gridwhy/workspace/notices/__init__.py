"""Notices by e-mail or webhook: what is news, who is told, and the outbox."""
