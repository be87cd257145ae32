"""From a reply to the values that it gives. The same reply always reads the same way, and nothing is guessed."""
