"""From a rule's page and a document to records and links. Pure."""
