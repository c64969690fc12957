"""The download handlers: http, ftp, local files and what source drivers gave."""
