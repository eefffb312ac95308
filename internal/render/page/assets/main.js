// Start-up, and the theme, which follows the system's until the reader chooses.
import {lanes, rowCount} from './data.js';
import {byId} from './dom.js';
import {setUpFilters} from './filters.js';
import {showFindings} from './findings.js';
import {setUpMarkdown} from './markdown.js';
import {setUpRequest} from './request.js';
import {setUpSelection} from './selection.js';
import {redraw, state, update, watch} from './state.js';
import {setUpStory} from './story.js';
import {setUpTable} from './table.js';
import {setUpTimeline} from './timeline.js';
import {setUpTotals} from './totals.js';

const systemDark = matchMedia('(prefers-color-scheme: dark)');
const isDark = () => (state.theme ? state.theme === 'dark' : systemDark.matches);

watch(isDark, () => {
  document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
  byId('theme').textContent = isDark() ? 'Light' : 'Dark';
});
systemDark.addEventListener('change', redraw);
byId('theme').addEventListener('click', () => update({theme: isDark() ? 'light' : 'dark'}));

byId('explore').hidden = !lanes.length;
byId('requests').hidden = !rowCount;
showFindings();
setUpTimeline(); // first, since it measures the page, which is cheap until another part has changed
setUpTable();
setUpFilters();
setUpSelection();
setUpTotals();
setUpStory();
setUpRequest();
setUpMarkdown();
redraw();
document.body.removeAttribute('aria-busy');
