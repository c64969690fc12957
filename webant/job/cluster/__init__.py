"""One run on several machines, with its store on a server."""
