"""What the functional tests run provision in, and against."""
