"""One module for each method or family of methods. `contract` says what a method declares."""
