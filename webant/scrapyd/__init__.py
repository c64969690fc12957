"""Rules as scrapyd jobs: `hosted_run` runs on a node, and `sender` talks to nodes."""
