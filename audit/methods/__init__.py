"""Statistics on arrays. Nothing here knows of protocols, ledgers or files."""
