"""What every app's views and forms share."""
