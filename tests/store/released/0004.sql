BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE audit_lines (
	id TEXT NOT NULL, 
	line TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE conversations (
	place TEXT NOT NULL, 
	session TEXT NOT NULL, 
	PRIMARY KEY (place), 
	FOREIGN KEY(session) REFERENCES sessions (name) ON DELETE CASCADE
);
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon1','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon4','projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon6','projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon7','projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon8','projects/demo/locations/us/apps/support/assistantSessions/chat-5e5ff33489d0e196d6ef9f327ad73fbf');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon9','projects/demo/locations/us/apps/support/assistantSessions/chat-3e0b99fff927a0dc7e8cdb02d9e482a2');
INSERT INTO "conversations" VALUES('spaces/Flat','projects/demo/locations/us/apps/support/assistantSessions/chat-3b86c54d2e74a6e2ab280e3758f46975');
INSERT INTO "conversations" VALUES('spaces/Direct','projects/demo/locations/us/apps/support/assistantSessions/chat-073227ce12b20fa1cb28dab6deee08d0');
CREATE TABLE grants (
	person TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	files BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, email TEXT, used_at DOUBLE, barred_at DOUBLE, 
	PRIMARY KEY (person)
);
CREATE TABLE jobs (
	"key" TEXT NOT NULL, 
	due_at DOUBLE, 
	lease_number INTEGER NOT NULL, 
	lease_until DOUBLE NOT NULL, attempts INTEGER DEFAULT '0' NOT NULL, failing_since DOUBLE DEFAULT '0' NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4',NULL,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('82bdd579eeb0',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('1075df3a1055',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('62677b9ccf98',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('b3c44b240d6c',1800605106.1,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('3d3116a71e55',1.80000049770195245744e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('3f0974b81826',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d',NULL,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('dd4fa6d3fc67',1.80008670769999980926e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('5b97c30eebdd',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('75448c6bb6e7',1.80008671219999980932e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('07a2267623f5',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-5e5ff33489d0e196d6ef9f327ad73fbf',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('e81241d9759e',1.80000033169999980927e+09,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-3e0b99fff927a0dc7e8cdb02d9e482a2',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-3b86c54d2e74a6e2ab280e3758f46975',1.80000032719999980921e+09,1,1800000338.5,1,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-073227ce12b20fa1cb28dab6deee08d0',1.80000032719999980921e+09,1,1800000338.5,1,0.0);
CREATE TABLE notices (
	id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	space TEXT NOT NULL, 
	live BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	body TEXT NOT NULL, kind TEXT, expires_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "notices" VALUES('82bdd579eeb0','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team',0,1.80000000019999980933e+09,'{"id":"82bdd579eeb0","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4","turn":"3e229aa223e6","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000000.1999998,"content":null,"quote":"","state":"closed","outcome":"Approved by Pat Example.","reply":"","look_at":null,"lifetime":604800.0,"delivery":"over","shown":"bffeaa7f367132cd","unsure_until":0.0,"on":"spaces/Team/messages/Addon1.App2","replaces_text":true,"mirrors":[],"mirror_of":"","shown_in":""}','',1.80060480019999980929e+09);
INSERT INTO "notices" VALUES('1075df3a1055','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team',1,1.80000000279999971394e+09,'{"id":"1075df3a1055","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4","turn":"ffc471d7d2b4","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000002.7999997,"content":{"calls":[{"call":"call_0","tool":"update_agent","resource":"projects/demo/locations/us/apps/support/agents/refunds","fields":["instruction"],"failed":false,"values":["e336"],"called_at":1800000002.75,"answered_at":1800000002.75}],"approved":"update_agent","approver":"Pat Example","since":1800000000.6,"until":1800000007.8999991,"ended_at":1800000005.8999991,"search":"over","found":[{"app":"projects/demo/locations/us/apps/support","entry":"6b86b273-ff34-fce1-9d6b-804eff5a3f57","path":"agents/refunds","headline":"Updated the agent Refunds","author":"bridge@sandbox-project.iam.gserviceaccount.com","fields":["instruction"],"whose":"ours","no_undo":"","call":"call_0","credit":"","sides_read":true,"values":["e336"],"restores_secret":false}],"unlisted":0,"undos":0,"undone":[],"undo_writes":[],"patched":[],"claimed":["Updated the agent Refunds: instruction"],"undo_failure":"","undone_by":"","asked_assistant":false,"kind":"changes"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"posted","shown":"7ef09dfa3eeeddab","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','changes',1.8006048027999997139e+09);
INSERT INTO "notices" VALUES('62677b9ccf98','spaces/Team/threads/Addon2','spaces/Team',1,1800000306.1,'{"id":"62677b9ccf98","session":"spaces/Team/threads/Addon2","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon2","place":"spaces/Team/threads/Addon2","anchor":"spaces/Team/messages/Addon2.Addon2","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000306.1,"content":{"app":"projects/demo/locations/us/apps/support","test":"3f6dafb83ca2a9fdb05ea47b","run":"3f6dafb83ca2a9fdb05ea47b","lines":[{"text":"Hello","by":"alex@example.com","name":"Alex Example","reply":"You said: Hello","route":[],"seconds":1.2,"remark":"","ending":"","words_digest":"8b3c2eaae625"}],"earlier":[],"earlier_run":"","cleared":true,"in_flight":false,"over":false,"kind":"trial"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','trial',1800605106.1);
INSERT INTO "notices" VALUES('d427abdb8e6e','spaces/Team/threads/Addon2','spaces/Team',1,1.8000003063999996185e+09,'{"id":"d427abdb8e6e","session":"spaces/Team/threads/Addon2","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon2","place":"spaces/Team/threads/Addon2","anchor":"spaces/Team/messages/Addon2.Addon2","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000306.3999996,"content":{"kind":"try fakes noted"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','try fakes noted',1.80060510639999961854e+09);
INSERT INTO "notices" VALUES('b3c44b240d6c','spaces/Team/threads/Addon2','spaces/Team',1,1.8000003063999996185e+09,'{"id":"b3c44b240d6c","session":"spaces/Team/threads/Addon2","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon2","place":"spaces/Team/threads/Addon2","anchor":"spaces/Team/messages/Addon2.Addon2","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000306.3999996,"content":{"target":"62677b9ccf98.3f6dafb83ca2a9fdb05ea47b","app":"projects/demo/locations/us/apps/support","lines":[{"text":"Hello","by":"alex@example.com","name":"Alex Example","reply":"You said: Hello","route":[],"seconds":1.2,"remark":"","ending":"","words_digest":"8b3c2eaae625"}],"earlier":[],"unsent":[],"notes_fakes":true,"kind":"try replies"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800605106.1,"lifetime":604800.0,"delivery":"posted","shown":"eaafd98e2ee2e7de","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','try replies',1.80060510639999961854e+09);
INSERT INTO "notices" VALUES('3d3116a71e55','spaces/Team','spaces/Team',1,1.80000030689999961858e+09,'{"id":"3d3116a71e55","session":"spaces/Team","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon3","place":"spaces/Team/threads/Addon3","anchor":"spaces/Team/messages/Addon3.Addon3","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000306.8999996,"content":{"app":"projects/demo/locations/us/apps/support","owner":"","began":1800000306.6,"personal":false,"external":false,"checked":1800000240.0,"changes":["6b86b273-ff34-fce1-9d6b-804eff5a3f57"],"runs":[],"running":[],"digests":1,"refused":false,"kind":"watch"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800000497.7019525,"lifetime":604800.0,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','watch',1.80060510689999961854e+09);
INSERT INTO "notices" VALUES('c1b01b9fdb3e','state','state',1,1.80000030689999961858e+09,'{"id":"c1b01b9fdb3e","session":"state","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon3","place":"spaces/Team/threads/Addon3","anchor":"spaces/Team/messages/Addon3.Addon3","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000306.8999996,"content":{"at":1800000306.6,"since":1799913906.6,"changes":[{"id":"6b86b273-ff34-fce1-9d6b-804eff5a3f57","time":1800000002.75,"path":"agents/refunds","author":"bridge@sandbox-project.iam.gserviceaccount.com","what":"Updated the agent Refunds","verb":"update","fields":["instruction"],"versions":null}],"runs":[],"finished_at":1800000306.8999996,"reading":null,"busy_until":0.0,"retry_at":0.0,"failures":0,"cut_short":false,"kind":"sighting"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','sighting',1.80060510689999961854e+09);
INSERT INTO "notices" VALUES('3f0974b81826','spaces/Team','spaces/Team',1,1.80000030689999961858e+09,'{"id":"3f0974b81826","session":"spaces/Team","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon3","place":"spaces/Team/threads/Addon3","anchor":"spaces/Team/messages/Addon3.Addon3","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000306.8999996,"content":{"app":"projects/demo/locations/us/apps/support","paragraphs":[["Changed","Updated the agent Refunds: instruction, asked by Alex Example, approved by Pat Example"]],"first":true,"links":{"Updated the agent Refunds: instruction, asked by Alex Example, approved by Pat Example":"https://chat.google.com/room/Team/Addon1"},"only_passes":false,"kind":"digest"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"posted","shown":"e62805b7925e3121","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','digest',1.80060510689999961854e+09);
INSERT INTO "notices" VALUES('9d5c57b6c867','spaces/Team','spaces/Team',1,1800000307.6,'{"id":"9d5c57b6c867","session":"spaces/Team","turn":"","origin":{"space":"spaces/Team","thread":"","place":"spaces/Team","anchor":"","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000307.6,"content":{"choices":[{"label":"Explain this app","message":"What does this app do?","is_draft":false},{"label":"Run the evaluations","message":"Run the evaluations.","is_draft":false},{"label":"Add a tool","message":"Add a tool that ","is_draft":true}],"app":"projects/demo/locations/us/apps/support","context_token":"","asked":[],"kind":"starters"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','starters',1800605107.6);
INSERT INTO "notices" VALUES('dd4fa6d3fc67','projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d','spaces/Team',1,1.80000030769999980924e+09,'{"id":"dd4fa6d3fc67","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d","turn":"d686e39c1287","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon4","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000307.6999998,"content":{"request":{"confirmation_id":"step-idx-12","tool":"update_app","context":"Adds a variable.","positive_label":"","negative_label":"","expire_time":null,"targets":[]},"action":"Updating the app","barred":["alex@example.com"],"reviewers":[],"spelt_out":false,"kind":"approval"},"quote":"Add a variable.","state":"open","outcome":"","reply":"","look_at":1800086707.6999998,"lifetime":604800.0,"delivery":"posted","shown":"d77130c580af9e14","unsure_until":0.0,"on":"spaces/Team/messages/Addon4.App12","replaces_text":true,"mirrors":[],"mirror_of":"","shown_in":""}','approval',1.80060510769999980928e+09);
INSERT INTO "notices" VALUES('5b97c30eebdd','projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d','spaces/Team',1,1800000311.1,'{"id":"5b97c30eebdd","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d","turn":"e1ef29095668","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon5","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000311.1,"content":{"is_message":true,"kind":"held"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"posted","shown":"484de42432b0e947","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','held',1800605111.1);
INSERT INTO "notices" VALUES('75448c6bb6e7','projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e','spaces/Team',1,1.80000031219999980921e+09,'{"id":"75448c6bb6e7","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e","turn":"191a266e576a","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon6","place":"spaces/Team/threads/Addon6","anchor":"spaces/Team/messages/Addon6.Addon6","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000312.1999998,"content":{"questions":[{"question":"Which language?","options":[{"title":"English","details":"","submit_text":""},{"title":"French","details":"","submit_text":""}]}],"request":null,"kind":"form"},"quote":"Add a variable.","state":"open","outcome":"","reply":"","look_at":1800086712.1999998,"lifetime":604800.0,"delivery":"posted","shown":"d300d13a369204f5","unsure_until":0.0,"on":"spaces/Team/messages/client-191a266e576a-0","replaces_text":true,"mirrors":[],"mirror_of":"","shown_in":""}','form',1.80060511219999980925e+09);
INSERT INTO "notices" VALUES('cb1bba239b66','projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780','spaces/Team',1,1.8000003146999998092e+09,'{"id":"cb1bba239b66","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780","turn":"6769750e01f9","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon7","place":"spaces/Team/threads/Addon7","anchor":"spaces/Team/messages/Addon7.Addon7","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000314.6999998,"content":{"name":"Plan","uri":"gs://demo-agent-assist-artifacts-us/agent-assist-generated/5-3/Plan","mime_type":"text/markdown","offered_on":"spaces/Team/messages/client-6769750e01f9-0","kind":"document"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','document',1.80060511469999980933e+09);
INSERT INTO "notices" VALUES('07a2267623f5','projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780','spaces/Team',1,1.80000031549999976159e+09,'{"id":"07a2267623f5","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780","turn":"6769750e01f9","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon7","place":"spaces/Team/threads/Addon7","anchor":"spaces/Team/messages/Addon7.Addon7","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000315.4999998,"content":{"choices":[{"label":"Go on","message":"Go on","is_draft":false}],"kind":"suggestions"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":604800.0,"delivery":"posted","shown":"aa21f84160fa80f8","unsure_until":0.0,"on":"spaces/Team/messages/client-6769750e01f9-0","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','suggestions',1.80060511549999976155e+09);
INSERT INTO "notices" VALUES('ae342a1f93b0','projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780','spaces/Team',1,1800000317.6,'{"id":"ae342a1f93b0","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780","turn":"6769750e01f9","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon7","place":"spaces/Team/threads/Addon7","anchor":"spaces/Team/messages/Addon7.Addon7","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000317.6,"content":{"digest":"3045b92473f2","is_withdrawn":false,"kind":"offered suggestions"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"lifetime":7776000.0,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','offered suggestions',1807776317.6);
INSERT INTO "notices" VALUES('e81241d9759e','projects/demo/locations/us/apps/support/assistantSessions/chat-5e5ff33489d0e196d6ef9f327ad73fbf','spaces/Team',1,1.80000031819999980926e+09,'{"id":"e81241d9759e","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-5e5ff33489d0e196d6ef9f327ad73fbf","turn":"7f2967987059","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon8","place":"spaces/Team/threads/Addon8","anchor":"spaces/Team/messages/Addon8.Addon8","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000318.1999998,"content":{"pending":{"name":"projects/demo/locations/us/operations/operation-6-1","type":"run_evaluation","target":""},"progress":"0 of 5 done","signed_out":false,"kind":"operation"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800000331.6999998,"lifetime":604800.0,"delivery":"posted","shown":"1cd2f289bea3f689","unsure_until":0.0,"on":"","replaces_text":false,"mirrors":[],"mirror_of":"","shown_in":""}','operation',1.80060511819999980931e+09);
CREATE TABLE people (
	person TEXT NOT NULL, 
	email TEXT NOT NULL, 
	name TEXT NOT NULL, 
	direct TEXT, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (person)
);
INSERT INTO "people" VALUES('users/1097622904','alex@example.com','Alex Example','spaces/Direct',1.80000032719999980921e+09);
INSERT INTO "people" VALUES('users/5267828','pat@example.com','Pat Example',NULL,1800000306.6);
CREATE TABLE receipts (
	digest TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "receipts" VALUES('807391a008020f8249ccf7d3a0ac4637',1800000000.1);
INSERT INTO "receipts" VALUES('b0f8fefdb4eadc31a32aadc9936ede2b',1800000002.6);
INSERT INTO "receipts" VALUES('a7a943a7e6c8b37501c5b307768e29c0',1800000002.6);
INSERT INTO "receipts" VALUES('3a339fb0d2c5ec6def247a64265c7ec0',1800000306.1);
INSERT INTO "receipts" VALUES('f532531903ffebfaa2a9938252a772b2',1800000306.6);
INSERT INTO "receipts" VALUES('90e50a65d0a4636879632b35b3462c45',1800000307.6);
INSERT INTO "receipts" VALUES('4592b2e4e6b5851b8f812d1c076fdde0',1800000311.1);
INSERT INTO "receipts" VALUES('0c6445e6f88b199251f325153db7e0f5',1800000312.1);
INSERT INTO "receipts" VALUES('138d73ade5085adf8634cb1b13af788a',1800000314.6);
INSERT INTO "receipts" VALUES('1320d4f78e167b4a4ab9ad5e2a1b6bd3',1800000318.1);
INSERT INTO "receipts" VALUES('c27324c24b9d478aaf2f8349cc95c472',1800000322.6);
INSERT INTO "receipts" VALUES('e05ab8e432c18107e90e4958987a84b2',1.80000032719999980921e+09);
INSERT INTO "receipts" VALUES('a24c48e0ccdb87409f633e74a0b7c108',1.80000032719999980921e+09);
INSERT INTO "receipts" VALUES('a631e49bb568c9f76f98cb518b73a1fd',1.80000032719999980921e+09);
CREATE TABLE sessions (
	name TEXT NOT NULL, 
	space TEXT NOT NULL, 
	starter TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	title TEXT NOT NULL, 
	names_thread BOOLEAN NOT NULL, 
	baseline TEXT, 
	quiet_at DOUBLE, 
	suggested TEXT NOT NULL, 
	used BOOLEAN NOT NULL, 
	answered BOOLEAN NOT NULL, 
	removed BOOLEAN NOT NULL, 
	hold_until DOUBLE NOT NULL, 
	active_at DOUBLE NOT NULL, voices TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team','users/1097622904','','',0,'{"count":2,"time":1800000000.15}',1.80000000589999914167e+09,'',1,1,0,0.0,1800000002.6,'');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000030979999923706e+09,'',1,1,0,0.0,1800000311.1,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000031319999885554e+09,'',1,1,0,0.0,1800000312.1,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780','spaces/Team','users/1097622904','','A plan',0,'{"count":0,"time":0.0}',1.80000031549999976159e+09,'',1,1,0,0.0,1800000314.6,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-5e5ff33489d0e196d6ef9f327ad73fbf','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000031999999952313e+09,'',1,1,0,0.0,1800000318.1,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-3e0b99fff927a0dc7e8cdb02d9e482a2','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000032439999914177e+09,'',1,0,0,0.0,1800000322.6,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-3b86c54d2e74a6e2ab280e3758f46975','spaces/Flat','users/1097622904','','',0,'{"count":0,"time":0.0}',NULL,'',1,0,0,0.0,1.80000032719999980921e+09,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-073227ce12b20fa1cb28dab6deee08d0','spaces/Direct','users/1097622904','','',0,'{"count":0,"time":0.0}',NULL,'',1,0,0,0.0,1.80000032719999980921e+09,'<alex@example.com>');
CREATE TABLE sign_ins (
	digest TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE TABLE slots (
	scope TEXT NOT NULL, 
	free_at DOUBLE NOT NULL, 
	holder TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	PRIMARY KEY (scope)
);
INSERT INTO "slots" VALUES('users/1097622904 tries',1800000336.1,'','{}');
INSERT INTO "slots" VALUES('spaces/Team',1.80000032539999914159e+09,'','{}');
INSERT INTO "slots" VALUES('project',1.80000032834444427488e+09,'','{}');
INSERT INTO "slots" VALUES('spaces/Flat',1.80000032939999961853e+09,'','{}');
INSERT INTO "slots" VALUES('spaces/Direct',1.80000032939999961853e+09,'','{}');
CREATE TABLE spaces (
	space TEXT NOT NULL, 
	outsiders BOOLEAN, 
	app TEXT, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (space)
);
INSERT INTO "spaces" VALUES('spaces/Team',0,NULL,1800000000.1);
INSERT INTO "spaces" VALUES('spaces/Flat',0,NULL,1.80000032719999980921e+09);
CREATE TABLE stream_refusals (
	scope TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (scope)
);
CREATE TABLE streams (
	name TEXT NOT NULL, 
	space TEXT NOT NULL, 
	turn TEXT, 
	stop BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream1','spaces/Team','3e229aa223e6',0,1.80000000019999980933e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream2','spaces/Team','ffc471d7d2b4',0,1.80000000479999923697e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream3','spaces/Team','d686e39c1287',0,1.80000030869999933236e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream4','spaces/Team','7f2967987059',0,1.80000031889999961851e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream5','spaces/Team','d52cd784c552',0,1.80000032329999923707e+09);
INSERT INTO "streams" VALUES('spaces/Direct/streamMessages/Stream6','spaces/Direct','c21bcd3a7ccd',0,1.80000032729999971392e+09);
CREATE TABLE turns (
	position INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	space TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	place TEXT NOT NULL, 
	anchor TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	asker_name TEXT NOT NULL, 
	asker_email TEXT NOT NULL, 
	request TEXT, 
	asked_at DOUBLE NOT NULL, 
	received_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	sent BOOLEAN NOT NULL, 
	baseline TEXT, 
	stop BOOLEAN NOT NULL, 
	repeated BOOLEAN NOT NULL, 
	shown TEXT, 
	ending TEXT, 
	PRIMARY KEY (position), 
	FOREIGN KEY(session) REFERENCES sessions (name) ON DELETE CASCADE, 
	UNIQUE (id)
);
INSERT INTO "turns" VALUES(1,'3e229aa223e6','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','message','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon1','users/1097622904','Alex Example','alex@example.com',NULL,1800000000.0,1800000000.1,1800000000.1,1.80000000129999971386e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(2,'ffc471d7d2b4','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','answer','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon1','users/1097622904','Alex Example','alex@example.com',NULL,1800000002.6,1800000002.6,1800000002.6,1.80000000589999914167e+09,1,'{"count":2,"time":1800000000.15}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(3,'d686e39c1287','projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d','message','spaces/Team','spaces/Team/threads/Addon4','spaces/Team/threads/Addon4','spaces/Team/messages/Addon4.Addon4','users/1097622904','Alex Example','alex@example.com',NULL,1800000307.6,1800000307.6,1800000307.6,1.80000030979999923706e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(4,'e1ef29095668','projects/demo/locations/us/apps/support/assistantSessions/chat-48e28fb22c40f8198c9e67d2c02e537d','message','spaces/Team','spaces/Team/threads/Addon4','spaces/Team/threads/Addon4','spaces/Team/messages/Addon4.Addon5','users/1097622904','Alex Example','alex@example.com','{"message":"Held for the approval","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":"","acknowledged":false,"crowded":false,"is_follow_up":true,"trace":"","arrived_at":0.0}',1800000311.1,1800000311.1,NULL,NULL,0,NULL,0,0,NULL,NULL);
INSERT INTO "turns" VALUES(5,'191a266e576a','projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e','message','spaces/Team','spaces/Team/threads/Addon6','spaces/Team/threads/Addon6','spaces/Team/messages/Addon6.Addon6','users/1097622904','Alex Example','alex@example.com',NULL,1800000312.1,1800000312.1,1800000312.1,1.80000031319999885554e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(6,'6769750e01f9','projects/demo/locations/us/apps/support/assistantSessions/chat-c3bb8c8577b9af1b9b9c71905b411780','message','spaces/Team','spaces/Team/threads/Addon7','spaces/Team/threads/Addon7','spaces/Team/messages/Addon7.Addon7','users/1097622904','Alex Example','alex@example.com',NULL,1800000314.6,1800000314.6,1800000314.6,1.80000031549999976159e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(7,'7f2967987059','projects/demo/locations/us/apps/support/assistantSessions/chat-5e5ff33489d0e196d6ef9f327ad73fbf','message','spaces/Team','spaces/Team/threads/Addon8','spaces/Team/threads/Addon8','spaces/Team/messages/Addon8.Addon8','users/1097622904','Alex Example','alex@example.com',NULL,1800000318.1,1800000318.1,1800000318.1,1.80000031999999952313e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(8,'d52cd784c552','projects/demo/locations/us/apps/support/assistantSessions/chat-3e0b99fff927a0dc7e8cdb02d9e482a2','message','spaces/Team','spaces/Team/threads/Addon9','spaces/Team/threads/Addon9','spaces/Team/messages/Addon9.Addon9','users/1097622904','Alex Example','alex@example.com','{"message":"Add a variable.","files":[{"content_name":"notes.txt","content_type":"text/plain","source":"UPLOADED_CONTENT","attachment_data_ref":{"resource_name":"Opaque/file1=="}}],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":"","acknowledged":false,"crowded":false,"is_follow_up":false,"trace":"","arrived_at":0.0}',1800000322.6,1800000322.6,1800000322.6,1.80000032439999914177e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'failed');
INSERT INTO "turns" VALUES(9,'b7a5d8125278','projects/demo/locations/us/apps/support/assistantSessions/chat-3b86c54d2e74a6e2ab280e3758f46975','message','spaces/Flat','','spaces/Flat','','users/1097622904','Alex Example','alex@example.com','{"message":"In the fallback","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":"","acknowledged":false,"crowded":false,"is_follow_up":false,"trace":"","arrived_at":0.0}',1800000327.1,1.80000032719999980921e+09,1.80000032719999980921e+09,NULL,1,'{"count":0,"time":0.0}',0,0,'{"thread":"","streams":false,"parts":[],"stream":null,"draft":{"id":"client-b7a5d8125278-0","part":0,"citations":[],"sources":[],"notified":false,"confirmed":true,"tainted":false,"shows":{"end":40,"digest":"0a8017e345d8705c","steps":0,"last":false},"has_text":true,"body":"ae64437415aba4dd","edited_at":1800000328.2999997},"leftovers":[],"messages":1,"mark":"","form":0,"halvings":0,"stream_faults":0,"presumed_commit":false,"phone_note":true,"unreachable":false,"last_message":"","first_text_at":1800000328.3999996}',NULL);
INSERT INTO "turns" VALUES(10,'c21bcd3a7ccd','projects/demo/locations/us/apps/support/assistantSessions/chat-073227ce12b20fa1cb28dab6deee08d0','message','spaces/Direct','spaces/Direct/threads/Addon11','spaces/Direct','spaces/Direct/messages/Addon11.Addon11','users/1097622904','Alex Example','alex@example.com','{"message":"Streaming","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":"","acknowledged":false,"crowded":false,"is_follow_up":false,"trace":"","arrived_at":0.0}',1800000327.2,1.80000032719999980921e+09,1.80000032719999980921e+09,NULL,1,'{"count":0,"time":0.0}',0,0,'{"thread":"spaces/Direct/threads/Addon11","streams":true,"parts":[],"stream":{"name":"spaces/Direct/streamMessages/Stream6","token":"token-7","opened_at":1800000327.1999998,"progress":"105d5a56019121a7","shows":{"end":40,"digest":"0a8017e345d8705c","steps":0,"last":false},"written":{"length":40,"digest":"0a8017e345d8705c","steps":0,"closer":""},"spoilt":false,"throttled":false,"maybe_committed":false,"maybe_deleted":false},"draft":null,"leftovers":[],"messages":0,"mark":"","form":0,"halvings":0,"stream_faults":0,"presumed_commit":false,"phone_note":true,"unreachable":false,"last_message":"","first_text_at":1800000328.3999996}',NULL);
INSERT INTO "turns" VALUES(11,'6872c9a849c9','projects/demo/locations/us/apps/support/assistantSessions/chat-073227ce12b20fa1cb28dab6deee08d0','message','spaces/Direct','spaces/Direct/threads/Addon12','spaces/Direct','spaces/Direct/messages/Addon12.Addon12','users/1097622904','Alex Example','alex@example.com','{"message":"Waiting in line","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":"","acknowledged":false,"crowded":false,"is_follow_up":false,"trace":"","arrived_at":0.0}',1800000327.2,1.80000032719999980921e+09,NULL,NULL,0,NULL,0,0,NULL,NULL);
CREATE INDEX ix_jobs_due_at ON jobs (due_at);
CREATE INDEX ix_notices_session ON notices (session);
CREATE INDEX ix_sessions_owner ON sessions (owner);
CREATE INDEX ix_sessions_space ON sessions (space);
CREATE INDEX ix_conversations_session ON conversations (session);
CREATE INDEX ix_turns_asker ON turns (asker, received_at);
CREATE INDEX ix_turns_finished_at ON turns (finished_at);
CREATE INDEX ix_turns_session ON turns (session);
CREATE INDEX ix_people_email ON people (email);
CREATE INDEX ix_notices_kind ON notices (kind);
CREATE INDEX ix_notices_space ON notices (space);
COMMIT;
