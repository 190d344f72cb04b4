"""Cuts a program down to little more than what shows one kind of difference."""
