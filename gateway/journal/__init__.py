"""The one store for what outlasts a restart. Devices and streams are views of its turns and events."""
