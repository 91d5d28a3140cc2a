"""What lies between a controller and the links: drivers, motors and sensors."""
