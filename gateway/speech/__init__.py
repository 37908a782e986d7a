"""Audio in, text out. The heavy part is `gateway.speech.service`, which is imported only when needed."""
