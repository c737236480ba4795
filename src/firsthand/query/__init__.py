"""Reading a memory."""
