"""Rules as scrapyd jobs: `hosting` runs on a node, and `sending` talks to nodes."""
