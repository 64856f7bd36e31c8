<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>{origin}/</loc></url>
  <url><loc>{origin}/install.html</loc></url>
  <url><loc>{origin}/retries.html</loc></url>
  <url><loc>{origin}/schedules.html</loc></url>
</urlset>
