"""The HTML reports and the console. Each test runs in headless Chromium and in headless Firefox."""
