// Start-up, and the theme, which follows the system's until the reader chooses.

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  byId('theme').textContent = dark ? 'Light' : 'Dark';
  if (views.length) update({});
}

const systemDark = matchMedia('(prefers-color-scheme: dark)');
setTheme(systemDark.matches);
systemDark.addEventListener('change', () => setTheme(systemDark.matches));
byId('theme').addEventListener('click', () => setTheme(document.documentElement.dataset.theme !== 'dark'));

showSummary();
setUpDetail();
if (rowCount) {
  setUpFilters();
  setUpPlot();
  setUpTable();
  update({});
}
