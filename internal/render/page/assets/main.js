// Start-up, and the theme, which follows the system's until the reader chooses.
import {data, lanes, rowCount} from './data.js';
import {setUpDetail} from './detail.js';
import {byId} from './dom.js';
import {setUpFilters} from './filters.js';
import {showFindings} from './findings.js';
import {setUpMarkdown} from './markdown.js';
import {setUpSelection} from './selection.js';
import {followAddress, redraw, state, update, watch} from './state.js';
import {setUpStory} from './story.js';
import {showSummary} from './summary.js';
import {setUpTable} from './table.js';
import {setUpTimeline} from './timeline.js';
import {setUpTop} from './top.js';
import {setUpTotals} from './totals.js';
import {showTrend} from './trend.js';

const systemDark = matchMedia('(prefers-color-scheme: dark)');
const isDark = () => (state.theme ? state.theme === 'dark' : systemDark.matches);

watch(isDark, () => {
  document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
  byId('theme').textContent = isDark() ? 'Light' : 'Dark';
});
systemDark.addEventListener('change', redraw);
byId('theme').addEventListener('click', () => update({theme: isDark() ? 'light' : 'dark'}));

byId('explore').hidden = !lanes.length && !data.traffic;
byId('requests').hidden = !rowCount && !data.traffic;
byId('head').hidden = !rowCount;
showSummary();
showFindings();
showTrend();
setUpTimeline(); // first, since it measures the page, which is cheap until another part has changed
setUpTable();
setUpFilters();
setUpSelection();
setUpTotals();
setUpTop();
setUpStory();
setUpDetail();
setUpMarkdown();
document.body.removeAttribute('aria-busy');
addEventListener('popstate', followAddress);
followAddress();
