"""What a run may do on a site: boundary, login, secrets, cookies, waits, and limits on reading."""
