"""The product when it is killed, out of space, or given rubbish."""
