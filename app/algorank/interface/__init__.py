"""What a program holds, whether its history is in this process or on a server."""
