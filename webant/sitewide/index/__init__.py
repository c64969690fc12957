"""The site index: OpenWebSpider's tables."""
