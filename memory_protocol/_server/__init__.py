"""What stands between the network and a provider: access, HTTP and the page."""
