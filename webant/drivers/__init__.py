"""What source and target drivers share: how they are found, their options, and what they are granted."""
