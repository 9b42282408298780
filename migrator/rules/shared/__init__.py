"""What the families share: the calls, their keywords, and the attempts that rules fill."""
