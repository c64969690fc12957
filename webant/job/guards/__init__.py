"""Loss needs evidence: suspect pages, a second look for what seems gone, held runs, and one source to a job."""
