"""Turns every form of filter into the tree that Go takes, and applies with pyarrow what Go cannot."""
