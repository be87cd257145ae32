"""The state-encoding study: what oscillator agents are shown, and the trials that ask them."""
