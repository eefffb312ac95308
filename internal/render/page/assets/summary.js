// The parts that no filter changes, but for the findings: the health, the warnings, the cluster, the unknown errors and the notes.
import {data, describeTime, events, findings, rowCount} from './data.js';
import {byId, el, tableOf} from './dom.js';
import {counted, number} from './format.js';
import {eventLink, shortened} from './names.js';

function showHealth() {
  byId('health').textContent = data.health;
  byId('health').className = data.health;
  byId('reason').textContent = shortened(data.reason);
  byId('headline').textContent = data.headline;
  document.title = `${shortened(findings[0]?.title ?? data.reason)} · log2span`;
}

function showWarnings() {
  const warnings = data.warnings.map((warning) => (data.folder ? warning.split(data.folder).join('') : warning));
  byId('warnings').hidden = !warnings.length;
  byId('first-warning').textContent = warnings.length > 1 ? `${counted(warnings.length, 'warning')} about the input. ${warnings[0]}` : warnings[0];
  byId('more-warnings').append(...warnings.slice(1).map((warning) => el('li', '', warning)));
}

function showCluster() {
  const [headings, ...members] = data.cluster;
  byId('cluster-section').hidden = !members.length;
  byId('cluster').append(tableOf(['service', 'name', ...headings.slice(2)], members));
}

function showErrors() {
  const lines = data.errors.map((i) => [number(events[i].count), eventLink(i, 'link quiet'), describeTime(events[i].period)]);
  byId('errors-section').hidden = !lines.length;
  if (!findings.length) byId('cluster-section').before(byId('errors-section')); // they are all that there is to say
  byId('errors').append(tableOf(['lines', 'message', 'when (UTC)'], lines, ['', 'wide', 'optional']));
}

function showNotes() {
  const notes = [...data.remarks, `${data.folder ? `Paths are in ${data.folder}. ` : ''}Times are in UTC. Made by log2span ${data.version}.`];
  if (rowCount < data.requests) {
    notes.unshift(`The timeline, the table and the totals hold the slowest ${number(rowCount)} of ${number(data.requests)} requests. Findings count them all.`);
  }
  byId('notes').append(...notes.map((text) => el('p', '', text)));
}

export function showSummary() {
  showHealth();
  showWarnings();
  showCluster();
  showErrors();
  showNotes();
}
