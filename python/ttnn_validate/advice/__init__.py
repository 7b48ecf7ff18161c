"""What a fix costs, and what to ask of the compiler or the model so that a failure stays away. Nothing here runs."""
