package main

func tuneMemory() {}
