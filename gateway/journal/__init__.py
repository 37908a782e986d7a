"""The record of turns and events. Devices and streams are views of it."""
