"""Takes the times of public reviews from OpenReview. It keeps no text and no names."""
