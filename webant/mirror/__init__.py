"""The offline copy."""
