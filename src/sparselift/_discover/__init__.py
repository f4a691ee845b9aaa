"""From unlabelled texts to topics, and to the texts that are worth labelling next."""
