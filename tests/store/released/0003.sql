BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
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
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon4','projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon6','projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon7','projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon8','projects/demo/locations/us/apps/support/assistantSessions/chat-43b91685583327e257d606324a9b7bfd');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon9','projects/demo/locations/us/apps/support/assistantSessions/chat-e5836a222bed23b39627752d138b881f');
INSERT INTO "conversations" VALUES('spaces/Flat','projects/demo/locations/us/apps/support/assistantSessions/chat-1173cf7f8a9dc106a76c28acc71669d5');
INSERT INTO "conversations" VALUES('spaces/Direct','projects/demo/locations/us/apps/support/assistantSessions/chat-bbfeb52e15d69fe85ad79d542cbc8f0f');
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
INSERT INTO "jobs" VALUES('a127ff43929b',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('3f0f979e2439',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('62677b9ccf98',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('91926ad201c0',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('b20e36215c28',1.8000004984893448353e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('73fd893b3e9d',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859',NULL,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('bbaf1ab487cd',1.80008670819999980917e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('2c1aec78bede',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('145405683664',1.80008671219999980932e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('477f75c9f01c',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-43b91685583327e257d606324a9b7bfd',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('f470989a05fc',1.80000033419999980925e+09,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-e5836a222bed23b39627752d138b881f',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-1173cf7f8a9dc106a76c28acc71669d5',1.80000032969999980928e+09,1,1800000341.0,1,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-bbfeb52e15d69fe85ad79d542cbc8f0f',1.80000032969999980928e+09,1,1800000341.0,1,0.0);
CREATE TABLE notices (
	id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	space TEXT NOT NULL, 
	live BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "notices" VALUES('a127ff43929b','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team',0,1.80000000019999980933e+09,'{"id":"a127ff43929b","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4","turn":"a7197254ea87","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000000.1999998,"content":null,"quote":"","state":"closed","outcome":"Approved by Pat Example.","reply":"","look_at":null,"delivery":"over","shown":"9cad5f910c19ef6f","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('3f0f979e2439','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team',1,1.80000000279999971394e+09,'{"id":"3f0f979e2439","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4","turn":"019f57bac5a8","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000002.7999997,"content":{"calls":[{"call":"call_0","tool":"update_agent","resource":"projects/demo/locations/us/apps/support/agents/refunds","fields":["instruction"],"failed":false}],"approved":"update_agent","since":1800000000.6,"until":1800000007.6999993,"ended_at":1800000005.6999993,"search":"over","found":[{"app":"projects/demo/locations/us/apps/support","entry":"6b86b273-ff34-fce1-9d6b-804eff5a3f57","path":"agents/refunds","headline":"Updated the agent Refunds","author":"bridge@sandbox-project.iam.gserviceaccount.com","fields":["instruction"],"whose":"ours","no_undo":""}],"undos":0,"undone":[],"patched":[],"kind":"changes"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"343b44934a8ffe7c","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('62677b9ccf98','spaces/Team/threads/Addon2','spaces/Team',1,1800000306.1,'{"id":"62677b9ccf98","session":"spaces/Team/threads/Addon2","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon2","place":"spaces/Team/threads/Addon2","anchor":"spaces/Team/messages/Addon2.Addon2","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000306.1,"content":{"app":"projects/demo/locations/us/apps/support","test":"3f6dafb83ca2a9fdb05ea47b","run":"3f6dafb83ca2a9fdb05ea47b","lines":[{"text":"Hello","by":"alex@example.com","name":"Alex Example","reply":"You said: Hello","route":[],"seconds":1.2,"remark":""}],"earlier":[],"earlier_run":"","cleared":true,"in_flight":false,"over":false,"kind":"trial"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"due","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('b20e36215c28','watches of spaces/Team','spaces/Team',1,1.80000030679999971396e+09,'{"id":"b20e36215c28","session":"watches of spaces/Team","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon3","place":"spaces/Team/threads/Addon3","anchor":"spaces/Team/messages/Addon3.Addon3","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000306.7999997,"content":{"app":"projects/demo/locations/us/apps/support","owner":"","began":1800000306.6,"personal":false,"external":false,"checked":1800000240.0,"changes":["6b86b273-ff34-fce1-9d6b-804eff5a3f57"],"runs":[],"digests":1,"refused":false,"kind":"watch"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800000498.4893448,"delivery":"due","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('45eae9a2b4d6','','45eae9a2b4d6',1,1.80000030679999971396e+09,'{"id":"45eae9a2b4d6","session":"","turn":"","origin":{"space":"45eae9a2b4d6","thread":"","place":"","anchor":"","asker":"","asker_name":"","asker_email":""},"created_at":1800000306.7999997,"content":{"at":1800000306.6,"since":1799913906.6,"changes":[{"id":"6b86b273-ff34-fce1-9d6b-804eff5a3f57","time":1800000002.75,"path":"agents/refunds","author":"bridge@sandbox-project.iam.gserviceaccount.com","what":"Updated the agent Refunds: instruction"}],"runs":[],"cut_short":false,"kind":"sighting"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('73fd893b3e9d','watches of spaces/Team','spaces/Team',1,1.80000030679999971396e+09,'{"id":"73fd893b3e9d","session":"watches of spaces/Team","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon3","place":"spaces/Team/threads/Addon3","anchor":"spaces/Team/messages/Addon3.Addon3","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000306.7999997,"content":{"app":"projects/demo/locations/us/apps/support","paragraphs":[],"first":true,"kind":"digest"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"5ce167af361bee10","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('719090e35252','','spaces/Team',1,1800000308.1,'{"id":"719090e35252","session":"","turn":"","origin":{"space":"spaces/Team","thread":"","place":"spaces/Team","anchor":"","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000308.1,"content":{"choices":[{"label":"Explain this app","message":"What does this app do?","is_draft":false},{"label":"Run the evaluations","message":"Run the evaluations.","is_draft":false},{"label":"Add a tool","message":"Add a tool that ","is_draft":true}],"app":"projects/demo/locations/us/apps/support","context_token":"","kind":"starters"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('bbaf1ab487cd','projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859','spaces/Team',1,1.80000030819999980932e+09,'{"id":"bbaf1ab487cd","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859","turn":"db3f5c799324","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon4","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000308.1999998,"content":{"request":{"confirmation_id":"step-idx-12","tool":"update_app","context":"Adds a variable.","positive_label":"","negative_label":"","expire_time":null,"targets":[]},"action":"Updating the app","kind":"approval","barred":["alex@example.com"],"reviewers":[],"spelt_out":false},"quote":"Add a variable.","state":"open","outcome":"","reply":"","look_at":1800086708.1999998,"delivery":"posted","shown":"255b784db76aa3e2","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('2c1aec78bede','projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859','spaces/Team',1,1800000311.1,'{"id":"2c1aec78bede","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859","turn":"d45d8083e217","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon5","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000311.1,"content":{"is_message":true,"kind":"held"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"930caeb705379a45","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('145405683664','projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e','spaces/Team',1,1.80000031219999980921e+09,'{"id":"145405683664","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e","turn":"da3e7cd6d1e5","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon6","place":"spaces/Team/threads/Addon6","anchor":"spaces/Team/messages/Addon6.Addon6","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000312.1999998,"content":{"questions":[{"question":"Which language?","options":[{"title":"English","details":"","submit_text":""},{"title":"French","details":"","submit_text":""}]}],"request":null,"kind":"form"},"quote":"Add a variable.","state":"open","outcome":"","reply":"","look_at":1800086712.1999998,"delivery":"posted","shown":"46a940c44907d376","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('d4bd3f85a394','projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a','spaces/Team',1,1.80000031569999980919e+09,'{"id":"d4bd3f85a394","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a","turn":"c7de589a0954","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon7","place":"spaces/Team/threads/Addon7","anchor":"spaces/Team/messages/Addon7.Addon7","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000315.6999998,"content":{"name":"Plan","uri":"gs://demo-agent-assist-artifacts-us/agent-assist-generated/5-3/Plan","mime_type":"text/markdown","kind":"document"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('477f75c9f01c','projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a','spaces/Team',1,1.80000031759999847419e+09,'{"id":"477f75c9f01c","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a","turn":"c7de589a0954","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon7","place":"spaces/Team/threads/Addon7","anchor":"spaces/Team/messages/Addon7.Addon7","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000317.5999985,"content":{"choices":[{"label":"Go on","message":"Go on","is_draft":false}],"kind":"suggestions"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"2d3060c1191a3f11","unsure_until":0.0,"on":"spaces/Team/messages/Addon7.App21","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('f470989a05fc','projects/demo/locations/us/apps/support/assistantSessions/chat-43b91685583327e257d606324a9b7bfd','spaces/Team',1,1.80000032069999980934e+09,'{"id":"f470989a05fc","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-43b91685583327e257d606324a9b7bfd","turn":"1c7ed58db17f","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon8","place":"spaces/Team/threads/Addon8","anchor":"spaces/Team/messages/Addon8.Addon8","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000320.6999998,"content":{"pending":{"name":"projects/demo/locations/us/operations/operation-6-1","type":"run_evaluation","target":""},"progress":"0 of 5 done","signed_out":false,"kind":"operation"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800000334.1999998,"delivery":"posted","shown":"dcfcbf7e48f269f4","unsure_until":0.0,"on":"spaces/Team/messages/Addon8.App23","mirrors":[],"mirror_of":"","shown_in":""}');
CREATE TABLE people (
	person TEXT NOT NULL, 
	email TEXT NOT NULL, 
	name TEXT NOT NULL, 
	direct TEXT, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (person)
);
INSERT INTO "people" VALUES('users/1097622904','alex@example.com','Alex Example','spaces/Direct',1.80000032969999980928e+09);
INSERT INTO "people" VALUES('users/5267828','pat@example.com','Pat Example',NULL,1800000306.6);
CREATE TABLE receipts (
	digest TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "receipts" VALUES('807391a008020f8249ccf7d3a0ac4637',1800000000.1);
INSERT INTO "receipts" VALUES('3a339fb0d2c5ec6def247a64265c7ec0',1800000306.1);
INSERT INTO "receipts" VALUES('f532531903ffebfaa2a9938252a772b2',1800000306.6);
INSERT INTO "receipts" VALUES('90e50a65d0a4636879632b35b3462c45',1800000308.1);
INSERT INTO "receipts" VALUES('4592b2e4e6b5851b8f812d1c076fdde0',1800000311.1);
INSERT INTO "receipts" VALUES('0c6445e6f88b199251f325153db7e0f5',1800000312.1);
INSERT INTO "receipts" VALUES('138d73ade5085adf8634cb1b13af788a',1800000315.6);
INSERT INTO "receipts" VALUES('1320d4f78e167b4a4ab9ad5e2a1b6bd3',1800000320.6);
INSERT INTO "receipts" VALUES('c27324c24b9d478aaf2f8349cc95c472',1800000325.1);
INSERT INTO "receipts" VALUES('e05ab8e432c18107e90e4958987a84b2',1.80000032969999980928e+09);
INSERT INTO "receipts" VALUES('a24c48e0ccdb87409f633e74a0b7c108',1.80000032969999980928e+09);
INSERT INTO "receipts" VALUES('a631e49bb568c9f76f98cb518b73a1fd',1.80000032969999980928e+09);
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
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team','users/1097622904','','',0,'{"count":2,"time":1800000000.15}',1.80000000569999933242e+09,'',1,1,0,0.0,1800000002.6,'');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000030989999914169e+09,'',1,1,0,0.0,1800000311.1,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000031429999876025e+09,'',1,1,0,0.0,1800000312.1,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a','spaces/Team','users/1097622904','','A plan',0,'{"count":0,"time":0.0}',1.80000031759999847419e+09,'3045b92473f2',1,1,0,0.0,1800000315.6,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-43b91685583327e257d606324a9b7bfd','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.8000003224999995232e+09,'',1,1,0,0.0,1800000320.6,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-e5836a222bed23b39627752d138b881f','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000032699999904638e+09,'',1,0,0,0.0,1800000325.1,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-1173cf7f8a9dc106a76c28acc71669d5','spaces/Flat','users/1097622904','','',0,'{"count":0,"time":0.0}',NULL,'',1,0,0,0.0,1.80000032969999980928e+09,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-bbfeb52e15d69fe85ad79d542cbc8f0f','spaces/Direct','users/1097622904','','',0,'{"count":0,"time":0.0}',NULL,'',1,0,0,0.0,1.80000032969999980928e+09,'<alex@example.com>');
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
INSERT INTO "slots" VALUES('spaces/Team',1.80000032799999904638e+09,'','{}');
INSERT INTO "slots" VALUES('project',1.80000033084444427487e+09,'','{}');
INSERT INTO "slots" VALUES('spaces/Flat',1.80000033189999961852e+09,'','{}');
INSERT INTO "slots" VALUES('spaces/Direct',1.80000033189999961852e+09,'','{}');
CREATE TABLE spaces (
	space TEXT NOT NULL, 
	outsiders BOOLEAN, 
	app TEXT, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (space)
);
INSERT INTO "spaces" VALUES('spaces/Team',0,NULL,1800000000.1);
INSERT INTO "spaces" VALUES('spaces/Flat',0,NULL,1.80000032969999980928e+09);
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
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream1','spaces/Team','a7197254ea87',0,1.80000000019999980933e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream2','spaces/Team','019f57bac5a8',0,1.80000000459999942772e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream3','spaces/Team','db3f5c799324',0,1.80000030879999923707e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream4','spaces/Team','da3e7cd6d1e5',0,1.80000031319999885554e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream5','spaces/Team','c7de589a0954',0,1.80000031649999856948e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream6','spaces/Team','1c7ed58db17f',0,1.80000032139999961849e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream7','spaces/Team','ea71a116e77a',0,1.80000032589999914168e+09);
INSERT INTO "streams" VALUES('spaces/Direct/streamMessages/Stream8','spaces/Direct','73fb74808ed2',0,1.80000032979999971382e+09);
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
INSERT INTO "turns" VALUES(1,'a7197254ea87','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','message','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon1','users/1097622904','Alex Example','alex@example.com',NULL,1800000000.0,1800000000.1,1800000000.1,1.80000000129999971386e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(2,'019f57bac5a8','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','answer','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon1','users/1097622904','Alex Example','alex@example.com',NULL,1800000002.6,1800000002.6,1800000002.6,1.80000000569999933242e+09,1,'{"count":2,"time":1800000000.15}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(3,'db3f5c799324','projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859','message','spaces/Team','spaces/Team/threads/Addon4','spaces/Team/threads/Addon4','spaces/Team/messages/Addon4.Addon4','users/1097622904','Alex Example','alex@example.com',NULL,1800000308.1,1800000308.1,1800000308.1,1.80000030989999914169e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(4,'d45d8083e217','projects/demo/locations/us/apps/support/assistantSessions/chat-7f036fbbb8ab084bef1416f86acfa859','message','spaces/Team','spaces/Team/threads/Addon4','spaces/Team/threads/Addon4','spaces/Team/messages/Addon4.Addon5','users/1097622904','Alex Example','alex@example.com','{"message":"Held for the approval","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":""}',1800000311.1,1800000311.1,NULL,NULL,0,NULL,0,0,NULL,NULL);
INSERT INTO "turns" VALUES(5,'da3e7cd6d1e5','projects/demo/locations/us/apps/support/assistantSessions/chat-edada08a12b057072834958bbabbcb6e','message','spaces/Team','spaces/Team/threads/Addon6','spaces/Team/threads/Addon6','spaces/Team/messages/Addon6.Addon6','users/1097622904','Alex Example','alex@example.com',NULL,1800000312.1,1800000312.1,1800000312.1,1.80000031429999876025e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(6,'c7de589a0954','projects/demo/locations/us/apps/support/assistantSessions/chat-7afe7dd68a5d4b86ef0251cdd884e09a','message','spaces/Team','spaces/Team/threads/Addon7','spaces/Team/threads/Addon7','spaces/Team/messages/Addon7.Addon7','users/1097622904','Alex Example','alex@example.com',NULL,1800000315.6,1800000315.6,1800000315.6,1.80000031759999847419e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(7,'1c7ed58db17f','projects/demo/locations/us/apps/support/assistantSessions/chat-43b91685583327e257d606324a9b7bfd','message','spaces/Team','spaces/Team/threads/Addon8','spaces/Team/threads/Addon8','spaces/Team/messages/Addon8.Addon8','users/1097622904','Alex Example','alex@example.com',NULL,1800000320.6,1800000320.6,1800000320.6,1.8000003224999995232e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(8,'ea71a116e77a','projects/demo/locations/us/apps/support/assistantSessions/chat-e5836a222bed23b39627752d138b881f','message','spaces/Team','spaces/Team/threads/Addon9','spaces/Team/threads/Addon9','spaces/Team/messages/Addon9.Addon9','users/1097622904','Alex Example','alex@example.com','{"message":"Add a variable.","files":[{"content_name":"notes.txt","content_type":"text/plain","source":"UPLOADED_CONTENT","attachment_data_ref":{"resource_name":"Opaque/file1=="}}],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":""}',1800000325.1,1800000325.1,1800000325.1,1.80000032699999904638e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'failed');
INSERT INTO "turns" VALUES(9,'b443896a5f2e','projects/demo/locations/us/apps/support/assistantSessions/chat-1173cf7f8a9dc106a76c28acc71669d5','message','spaces/Flat','','spaces/Flat','','users/1097622904','Alex Example','alex@example.com','{"message":"In the fallback","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":""}',1800000329.6,1.80000032969999980928e+09,1.80000032969999980928e+09,NULL,1,'{"count":0,"time":0.0}',0,0,'{"thread":"","streams":false,"parts":[],"stream":null,"draft":{"id":"client-b443896a5f2e-0","part":0,"citations":[],"sources":[],"notified":false,"confirmed":true,"tainted":false,"shows":{"end":40,"digest":"0a8017e345d8705c","steps":0,"last":false},"has_text":true,"body":"61516917a982f0d1","edited_at":1800000330.7999997},"leftovers":[],"messages":1,"mark":"","form":0,"halvings":0,"stream_faults":0,"presumed_commit":false,"phone_note":true,"unreachable":false,"last_message":""}',NULL);
INSERT INTO "turns" VALUES(10,'73fb74808ed2','projects/demo/locations/us/apps/support/assistantSessions/chat-bbfeb52e15d69fe85ad79d542cbc8f0f','message','spaces/Direct','spaces/Direct/threads/Addon11','spaces/Direct','spaces/Direct/messages/Addon11.Addon11','users/1097622904','Alex Example','alex@example.com','{"message":"Streaming","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":""}',1800000329.7,1.80000032969999980928e+09,1.80000032969999980928e+09,NULL,1,'{"count":0,"time":0.0}',0,0,'{"thread":"spaces/Direct/threads/Addon11","streams":true,"parts":[],"stream":{"name":"spaces/Direct/streamMessages/Stream8","token":"token-9","opened_at":1800000329.6999998,"progress":"105d5a56019121a7","shows":{"end":40,"digest":"0a8017e345d8705c","steps":0,"last":false},"written":{"length":40,"digest":"0a8017e345d8705c","steps":0,"closer":""},"spoilt":false,"throttled":false,"maybe_committed":false,"maybe_deleted":false},"draft":null,"leftovers":[],"messages":0,"mark":"","form":0,"halvings":0,"stream_faults":0,"presumed_commit":false,"phone_note":true,"unreachable":false,"last_message":""}',NULL);
INSERT INTO "turns" VALUES(11,'13de0acbe592','projects/demo/locations/us/apps/support/assistantSessions/chat-bbfeb52e15d69fe85ad79d542cbc8f0f','message','spaces/Direct','spaces/Direct/threads/Addon12','spaces/Direct','spaces/Direct/messages/Addon12.Addon12','users/1097622904','Alex Example','alex@example.com','{"message":"Waiting in line","files":[],"context_token":"","fields":null,"card":"","quote":"","document":null,"by_command":false,"asides":[],"app":"","voices":[],"decider":""}',1800000329.7,1.80000032969999980928e+09,NULL,NULL,0,NULL,0,0,NULL,NULL);
CREATE INDEX ix_jobs_due_at ON jobs (due_at);
CREATE INDEX ix_notices_session ON notices (session);
CREATE INDEX ix_sessions_owner ON sessions (owner);
CREATE INDEX ix_sessions_space ON sessions (space);
CREATE INDEX ix_conversations_session ON conversations (session);
CREATE INDEX ix_turns_asker ON turns (asker, received_at);
CREATE INDEX ix_turns_finished_at ON turns (finished_at);
CREATE INDEX ix_turns_session ON turns (session);
CREATE INDEX ix_people_email ON people (email);
COMMIT;
