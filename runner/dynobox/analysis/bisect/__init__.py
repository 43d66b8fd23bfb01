"""`dynobox bisect`: the first release of a CLI on which scenarios fail."""
