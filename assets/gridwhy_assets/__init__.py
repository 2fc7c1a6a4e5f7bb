"""Style sheets, scripts and icons that the dashboard serves."""
