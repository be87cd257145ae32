"""Statistics on arrays that several methods share. Nothing here knows of protocols, ledgers or files."""
