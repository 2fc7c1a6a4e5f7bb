"""Accounts, tokens and the audit trail."""
