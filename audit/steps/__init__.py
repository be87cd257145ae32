"""The work of each command, joining the store to acquisition and judgement."""
