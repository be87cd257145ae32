"""What answers a request: servers, programs and scripted functions."""
